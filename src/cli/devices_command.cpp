#include <algorithm>

#include "cli/commands.h"
#include "cli/json_output.h"
#include "cli/terminal.h"
#include "devices/registry.h"

namespace ilium::cli {

int listDevices(bool json) {
  const std::vector<devices::Availability> survey = devices::surveyDevices();
  std::vector<std::string> selected;
  std::string failure;
  try {
    for (const auto& device : runtime::Device::openSelected())
      selected.push_back(device->info().name);
  } catch (const Error& error) {
    failure = error.what();  // The list is most needed when ILIUM_DEVICES is wrong.
  }

  if (json) {
    printJson(survey, selected);
  } else {
    std::vector<std::vector<std::string>> rows;
    for (const auto& [name, device, reason] : survey) {
      const char* mark = std::ranges::count(selected, name) > 0 ? "* " : "  ";
      const auto describe = [](const devices::DeviceInfo& info) {
        return fmt::format("{}; {:.1f} GiB", info.description,
                           static_cast<double>(info.memoryBytes) / (1U << 30));
      };
      rows.push_back({mark + name, device
                                       ? describe(device->info())
                                       : styled(stdout, Style::Faint, "unavailable: " + reason)});
    }
    printColumns(rows);
    if (failure.empty())
      fmt::print("\n* is what CAL programs see. ILIUM_DEVICES chooses others.\n");
  }
  if (!failure.empty()) printError(failure);
  return failure.empty() ? 0 : kFailed;
}

}  // namespace ilium::cli
