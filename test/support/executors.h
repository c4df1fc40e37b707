// Executors that use every freedom that the interface gives them.
#pragma once

#include <convlet.h>

namespace convlet::test {

// The library's own executor, on a pool of two threads.
const convlet_executor* pool_executor();

// These claim several threads and run every task on the caller, first to last or last to first.
const convlet_executor* serial_executor();
const convlet_executor* reversed_executor();

// Seven threads, however few cores there are. They are new for each call, so they have the
// caller's floating-point mode.
const convlet_executor* oversubscribed_executor();

}  // namespace convlet::test
