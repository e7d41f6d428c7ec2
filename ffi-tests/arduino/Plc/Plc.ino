// Stands in for the sketch of the OpenPLC Editor, which runs a program that is compiled apart.

#define RUNGMQ_PLC_EXTERNAL_RAM
#define RUNGMQ_PLC_BLOCKS 2
#define RUNGMQ_PLC_TEXT_BYTES 64
#define RUNGMQ_PLC_TOPIC_BYTES 64
#define RUNGMQ_PLC_QUEUE_BYTES 96
#define RUNGMQ_PLC_QUEUE_SLOTS 2
#define RUNGMQ_PLC_BUFFERS 0
#include <RungMQPlc.h>

extern "C" void program_init(void);
extern "C" void program_run(void);

bool rungmqProfile(rungmq::Profile &profile) {
    profile.host = "broker.example";
    return profile.isNamed("plant");
}

void setup() { program_init(); }

void loop() { program_run(); }
