// Lets bench/client-adapter.c link on any chip, to have its flash measured: the memory for the
// default limits is more than an AVR can address.

#include "rungmq.h"

#undef RUNGMQ_DEFAULT_CLIENT_SIZE
#define RUNGMQ_DEFAULT_CLIENT_SIZE 4000
