// The fields that the command line's JSON and the Python package share.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "il/source_text.h"
#include "inspect/interpret.h"
#include "inspect/profile.h"

namespace ilium::inspect {

using Json = nlohmann::ordered_json;

/// Only a caller that includes the whole library can instantiate this.
template <typename T, typename Result = Json>
Result orNull(const std::optional<T>& value) {
  return value ? Result(*value) : Result();
}

Json findingsOf(std::span<const reference::Finding> findings);
/// `findings`, `accepted` and `coverage`.
Json checkFieldsOf(const Inspection& inspection);
Json stepsOf(std::span<const reference::TraceStep> steps, const il::SourceText& text);
/// `profile` and `profile_summary`.
Json fieldsOf(const Profile& profile);

// The same as text, for a caller that does not include the library.
std::string findingsAsJson(const Inspection& inspection);
std::string stepsAsJson(const Inspection& inspection, const il::SourceText& text);
std::string profileAsJson(const Profile& profile);

}  // namespace ilium::inspect
