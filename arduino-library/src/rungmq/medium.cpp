#include "medium.h"

namespace rungmq {

namespace {

Medium &at(void *context) { return *static_cast<Medium *>(context); }
int32_t answer(bool hasSucceeded) { return hasSucceeded ? 0 : -1; }

} // namespace

rungmq_medium Medium::functions() {
    const Geometry geometry = begin();
    rungmq_medium c = {};
    rungmq_medium_init(&c, sizeof c);
    c.sectors = geometry.sectors;
    c.sector_bytes = geometry.sectorBytes;
    c.word_bytes = wordBytes_ = geometry.wordBytes;
    c.context = this;
    c.read = [](void *it, uint32_t address, uint8_t *buffer, size_t size) {
        return answer(at(it).read(address, buffer, size));
    };
    c.program = [](void *it, uint32_t address, const uint8_t *bytes, size_t size) {
        return answer(at(it).program(address, bytes, size) && at(it).holds(address, bytes, size));
    };
    c.erase = [](void *it, uint32_t address) { return answer(at(it).erase(address)); };
    c.sync = [](void *it) { return answer(at(it).sync()); };
    return c;
}

// A worn word is then noticed while its records are still in RAM.
bool Medium::holds(uint32_t address, const uint8_t *bytes, size_t size) {
    alignas(4) uint8_t copy[32];
    const size_t most = sizeof copy - sizeof copy % wordBytes_;
    for (size_t done = 0; most > 0 && done < size; done += most) {
        const size_t count = size - done < most ? size - done : most;
        if (!read(address + done, copy, count) || memcmp(copy, bytes + done, count) != 0)
            return false;
    }
    return true;
}

} // namespace rungmq
