/* A Minesweeper solver for `arcade-envs bench --program`:
 *
 *     cc -O2 -o solver examples/solver.c
 *     arcade-envs bench minesweeper --program ./solver
 *
 * It finds the mines and safe cells that single numbers prove, and else opens the first unknown cell.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int rows, cols;
static char *grid; /* '0' to '8' open, 'H' hidden; we write 'M' for a proven mine and 'S' for a safe cell */

/* Count the neighbours of a cell that show `from`, and turn them into `to`. */
static int replace_around(int cell, char from, char to) {
    int count = 0;
    for (int row = cell / cols - 1; row <= cell / cols + 1; row++)
        for (int col = cell % cols - 1; col <= cell % cols + 1; col++)
            if (row >= 0 && row < rows && col >= 0 && col < cols && grid[row * cols + col] == from) {
                grid[row * cols + col] = to;
                count++;
            }
    return count;
}

/* How many of the mines around an open cell are not yet known. */
static int missing(int cell) { return grid[cell] - '0' - replace_around(cell, 'M', 'M'); }

static int choose(void) {
    for (int cell = 0; cell < rows * cols; cell++)
        if (grid[cell] <= '8' && missing(cell) == replace_around(cell, 'H', 'H')) replace_around(cell, 'H', 'M');
    for (int cell = 0; cell < rows * cols; cell++)
        if (grid[cell] <= '8' && missing(cell) == 0) replace_around(cell, 'H', 'S');
    return strchr(grid, strchr(grid, 'S') ? 'S' : 'H') - grid;
}

int main(void) {
    while (scanf("%d %d %*[^\n]", &rows, &cols) == 2) { /* it needs no more of the heading */
        grid = calloc(rows * cols + 1, 1);
        for (int cell = 0; cell < rows * cols; cell++)
            if (!grid || scanf(" %c", &grid[cell]) != 1) return 1;
        int cell = choose();
        printf("%d %d\n", cell / cols, cell % cols);
        fflush(stdout); /* or the answer would wait in a buffer */
        free(grid);
    }
    return 0;
}
