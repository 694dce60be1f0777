#include "support/error.h"

#include <new>

namespace ilium {

Error currentError() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {ErrorKind::OutOfMemory, "out of host memory"};
  } catch (const std::exception& error) {
    return {ErrorKind::Internal, error.what()};
  } catch (...) {
    return {ErrorKind::Internal, "an exception of unknown type"};
  }
}

}  // namespace ilium
