/* Passes a size-prefixed struct as a caller with other headers would. */
#ifndef AOTI_ABI_CHECK_RESIZE_H_
#define AOTI_ABI_CHECK_RESIZE_H_

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

/* Longer than any struct will become. */
typedef union Room {
  size_t struct_size;
  unsigned char bytes[1024];
} Room;

/* Returns `value`, or a copy in `room` if the environment variable `name` asks for one:
 *
 *   shorter  ends at `shorter_size`, and is followed by bytes that must not be read
 *   longer   has unknown fields, all zero
 *   newer    has an unknown field that is set
 *   unset    has a struct_size of 0 */
static inline const void* Resize(const char* name, const void* value, size_t shorter_size,
                                 Room* room) {
  const char* how = getenv(name);
  if (how == NULL) return value;
  const int shorter = strcmp(how, "shorter") == 0;
  const size_t kept = shorter ? shorter_size : *(const size_t*)value;
  for (size_t i = 0; i < sizeof(*room); ++i) {
    const unsigned char filler = shorter ? 0xff : 0;
    room->bytes[i] = i < kept ? ((const unsigned char*)value)[i] : filler;
  }
  room->struct_size = shorter ? shorter_size : sizeof(*room);
  if (strcmp(how, "newer") == 0) room->bytes[sizeof(*room) - 1] = 1;
  if (strcmp(how, "unset") == 0) room->struct_size = 0;
  return room;
}

#endif /* AOTI_ABI_CHECK_RESIZE_H_ */
