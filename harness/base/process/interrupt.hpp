// Ctrl-C and its kin: every wait ends by throwing Interrupted, so that what is finished is saved.
#pragma once

namespace harness {

struct Interrupted {};

void catch_interrupts();

// Readable from the first interrupt on.
int interrupt_fd();

// Stops every thread's waits, as a signal does.
void interrupt_waits();

// The signal that came, or 0.
int interrupting_signal();

}  // namespace harness
