// Checks that end the program, and name their line.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <warpkit.h>

#define EXPECT(condition)                                                                  \
    do {                                                                                   \
        if (!(condition)) {                                                                \
            fprintf(stderr, "%s:%d: %s (last error: %s)\n", __FILE__, __LINE__, #condition, \
                    warpkit_last_error());                                                 \
            exit(EXIT_FAILURE);                                                            \
        }                                                                                  \
    } while (0)

#define OK(call) EXPECT((call) == WARPKIT_OK)

#define REFUSED(call, words) \
    EXPECT((call) == WARPKIT_INVALID_ARGUMENT && strstr(warpkit_last_error(), words))

#define ROWS(items, type, rows, columns, step) \
    (&(warpkit_rows){sizeof(warpkit_rows), items, type, 0, rows, columns, step})
