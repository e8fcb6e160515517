#include <string.h>

void *memcpy(void *to, const void *from, size_t length) {
    for (size_t i = 0; i < length; i++) ((char *)to)[i] = ((const char *)from)[i];
    return to;
}

void *memset(void *to, int value, size_t length) {
    for (size_t i = 0; i < length; i++) ((char *)to)[i] = (char)value;
    return to;
}

int memcmp(const void *a, const void *b, size_t length) {
    int difference = 0;
    for (size_t i = 0; i < length && !difference; i++) {
        difference = ((const unsigned char *)a)[i] - ((const unsigned char *)b)[i];
    }
    return difference;
}
