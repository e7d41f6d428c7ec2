// Passes a block too short for the size field that the library reads first. Only an archive whose
// Rust code is instrumented can notice.

#include <stdlib.h>

#include "rungmq.h"

int main(void) {
    void *too_short = calloc(1, 1);
    rungmq_client_size(too_short);
    free(too_short);
}
