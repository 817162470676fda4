#include "profiler/resolve/source_maps/data_url.h"

#include <errno.h>
#include <strings.h>

#include "base/text.h"
#include "profiler/resolve/source_maps/base64.h"

#define SCHEME "data:"
#define IN_BASE64 ";base64"

bool jitscope_data_url_is_one(const char *url) {
    return strncasecmp(url, SCHEME, strlen(SCHEME)) == 0;
}

static int decode_base64(char *url, const char *digits, struct jitscope_error *error, size_t *size_out) {
    size_t size = 0;
    uint32_t bits = 0, bit_count = 0;
    for (int digit; (digit = jitscope_base64_digit(*digits)) >= 0; digits++) {
        bits = bits << 6 | (uint32_t)digit;
        bit_count += 6;
        if (bit_count >= 8) {
            bit_count -= 8;
            url[size++] = (char)(bits >> bit_count);
        }
    }
    if (digits[strspn(digits, "=")])
        return jitscope_error_set(error, -EINVAL, "expected base64 at offset %td of its URL", digits - url);
    *size_out = size;
    return 0;
}

int jitscope_data_url_decode(char *url, struct jitscope_error *error, size_t *size_out) {
    char *comma = strchr(url, ',');
    if (!comma)
        return jitscope_error_set(error, -EINVAL, "expected a comma in its URL");
    if (strchr(comma, '%'))
        jitscope_text_unescape_url(comma);
    size_t mark = strlen(IN_BASE64);
    if ((size_t)(comma - url) >= mark && strncasecmp(comma - mark, IN_BASE64, mark) == 0)
        return decode_base64(url, comma + 1, error, size_out);
    *size_out = strlen(comma + 1);
    memmove(url, comma + 1, *size_out);
    return 0;
}
