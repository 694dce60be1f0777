#pragma once

#include "devices/cpu/scratch_pool.h"
#include "devices/cpu/thread_pool.h"

namespace ilium::devices {

/// What all the launches on one CPU device share.
struct Workers {
  ThreadPool pool;
  ScratchPool scratch;
};

}  // namespace ilium::devices
