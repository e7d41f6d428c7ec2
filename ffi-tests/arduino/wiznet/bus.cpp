// The model's SPI frames and registers.

#include "../../c/check.h"
#include "wiznet.h"

// The shield's supervisor holds the chip in reset for this long.
static constexpr uint64_t PowerUpMs = 400;

void Wiznet::reset() {
    memset(common_, 0, sizeof common_);
    common_[model_ == 5200 ? 0x1F : 0x39] = model_ == 5100 ? 0 : model_ == 5200 ? 3 : 4;
    for (Socket &socket : sockets_) {
        close(socket, 0);
        socket = {};
    }
}

void Wiznet::configure(const std::string &address) {
    (lan_.router + lan_.mask + "\2MAC!!" + address).copy(reinterpret_cast<char *>(common_) + 1, 18);
}

void Wiznet::select(bool isSelected) {
    // A W5200 counts the bytes that the frame announced, and takes no notice of its select pin.
    if (model_ == 5200 && !frame_.empty())
        isConfused_ |=
            frame_.size() < 4 || frame_.size() - 4 != ((frame_[2] & 0x7Fu) << 8 | frame_[3]);
    isSelected_ = isSelected;
    frame_.clear();
}

uint8_t Wiznet::transfer(uint8_t byte) {
    if (!isPlugged || !isSelected_ || isConfused_ || now_ < PowerUpMs)
        return 0xFF;
    frame_.push_back(byte);
    const size_t header = model_ == 5200 ? 4 : 3, index = frame_.size() - 1;
    if (index < header)
        return index;
    if (model_ == 5100) {
        const bool isSound = index == 3 && (frame_[0] == 0xF0 || frame_[0] == 0x0F);
        return isSound ? access(locate(frame_[1] << 8 | frame_[2]), frame_[0] == 0xF0, byte) : 0;
    }
    const unsigned address = (frame_[0] << 8 | frame_[1]) + index - header;
    if (model_ == 5200)
        return access(locate(address), frame_[2] & 0x80, byte);
    const Area area = Area(frame_[2] >> 3 & 3);
    const unsigned offset = area >= Outbound ? address % 2048 : address;
    return access({area, frame_[2] >> 5, offset}, frame_[2] & 4, byte);
}

Wiznet::Place Wiznet::locate(unsigned address) const {
    const struct {
        Area area;
        unsigned start, each;
    } map[] = {
        {Registers, model_ == 5100 ? 0x0400u : 0x4000u, 0x100},
        {Outbound, model_ == 5100 ? 0x4000u : 0x8000u, 2048},
        {Inbound, model_ == 5100 ? 0x6000u : 0xC000u, 2048},
    };
    for (const auto &part : map) {
        const unsigned within = address - part.start;
        if (within < sockets() * part.each)
            return {part.area, int(within / part.each), within % part.each};
    }
    return {Common, 0, address};
}

uint8_t Wiznet::access(Place place, bool isWrite, uint8_t byte) {
    Socket &socket = sockets_[place.socket];
    socket.setWord(0x20, 2048 - uint16_t(socket.sendUpTo - socket.acknowledged));
    socket.setWord(0x26, socket.received - socket.freed);
    if (model_ != 5100)
        common_[model_ == 5200 ? 0x35 : 0x2E] = lan_.hasCable ? (model_ == 5200 ? 0x20 : 0x01) : 0;

    if (place.area <= Registers && place.offset >= (place.area == Common ? 0x40 : 0x30))
        return 0;
    uint8_t *const areas[] = {common_, socket.registers, socket.outbound, socket.inbound};
    uint8_t &cell = areas[place.area][place.offset];
    const bool isRegister = place.area == Registers;
    // The write pointer reads as it was at the last SEND.
    if (!isWrite && isRegister && place.offset / 2 == 0x24 / 2)
        return place.offset % 2 ? socket.sendUpTo : socket.sendUpTo >> 8;
    if (!isWrite)
        return cell;

    if (place.area == Common && place.offset == 0 && byte & 0x80)
        reset();
    else if (isRegister && place.offset == 1)
        command(socket, byte);
    else
        cell = isRegister && place.offset == 2 ? cell & ~byte : byte;
    return 0;
}
