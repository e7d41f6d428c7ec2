// Reads and stores the pins of a STruC++ block, in one of its methods. Its accessors see to
// forcing.

#define RUNGMQ_GET(name) name.get()
#define RUNGMQ_SET(name, value) name.set(value)

#define RUNGMQ_GET_TIME(name) name.get()
#define RUNGMQ_SET_TIME(name, nanoseconds) name.set(nanoseconds)

// `get()` would copy the whole STRING.
#define RUNGMQ_TEXT(name) name.c_str()
#define RUNGMQ_LENGTH(name) name.length()
#define RUNGMQ_SET_TEXT(name, bytes, length)                                                       \
    name.set(IEC_STRING::value_type((const char *)(bytes), length))
#define RUNGMQ_CAPACITY IEC_STRING::value_type::max_length
