// Stands in for the sketch of the OpenPLC Editor, which runs a program that is compiled apart.

#include <RungMQPlc.h>

extern "C" void program_init(void);
extern "C" void program_run(void);

bool rungmqProfile(rungmq::Profile &profile) {
    profile.host = "broker.example";
    return profile.isNamed("plant");
}

void setup() { program_init(); }

void loop() { program_run(); }
