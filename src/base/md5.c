#include "base/md5.h"

#include <math.h>

#include "base/bytes.h"

enum { BLOCK = 64, STEPS = 64 };

static void add_block(uint32_t *state, const uint32_t *sines, const char *block)
{
    static const uint8_t turns[4][4] = {{7, 12, 17, 22}, {5, 9, 14, 20}, {4, 11, 16, 23}, {6, 10, 15, 21}};
    uint32_t a = state[0], b = state[1], c = state[2], d = state[3];
    for (size_t i = 0; i < STEPS; i++) {
        uint32_t mixes[] = {(b & c) | (~b & d), (d & b) | (~d & c), b ^ c ^ d, c ^ (b | ~d)};
        size_t words[] = {i, 5 * i + 1, 3 * i + 5, 7 * i}, round = i / 16;
        uint32_t sum = a + mixes[round] + sines[i] + load32(block + words[round] % 16 * 4, false);
        unsigned turn = turns[round][i % 4];
        a = d;
        d = c;
        c = b;
        b += sum << turn | sum >> (32 - turn);
    }
    state[0] += a;
    state[1] += b;
    state[2] += c;
    state[3] += d;
}

struct pfl_md5 pfl_md5_of(struct pfl_str text)
{
    uint32_t state[] = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476}, sines[STEPS];
    for (size_t i = 0; i < STEPS; i++)
        sines[i] = (uint32_t)(fabs(sin((double)i + 1)) * 0x1p32);
    size_t left = text.size % BLOCK, padded = left < BLOCK - sizeof(uint64_t) ? BLOCK : 2 * BLOCK;
    for (size_t at = 0; at < text.size - left; at += BLOCK)
        add_block(state, sines, text.at + at);
    char end[2 * BLOCK] = {0};
    if (left)
        memcpy(end, text.at + text.size - left, left);
    end[left] = (char)0x80;
    store_le64(end + padded - sizeof(uint64_t), (uint64_t)text.size * 8);
    for (size_t at = 0; at < padded; at += BLOCK)
        add_block(state, sines, end + at);
    struct pfl_md5 sum;
    for (size_t i = 0; i < PFL_MD5_SIZE; i++)
        sum.bytes[i] = (uint8_t)(state[i / 4] >> i % 4 * 8);
    return sum;
}
