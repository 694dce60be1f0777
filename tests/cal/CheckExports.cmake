# Fails unless LIBRARY exports exactly what abi.def lists for NAME, with no symbol versions.
file(STRINGS ${CMAKE_CURRENT_LIST_DIR}/abi.def expected REGEX "^EXPORT\\(${NAME},")
list(TRANSFORM expected REPLACE "^.*, (.*)\\)$" "\\1")
execute_process(COMMAND ${NM} --dynamic --defined-only --format=just-symbols ${LIBRARY}
  OUTPUT_VARIABLE found OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
string(REPLACE "\n" ";" found "${found}")
list(SORT expected)
list(SORT found)
if(NOT found STREQUAL expected)
  message(FATAL_ERROR "${NAME} exports\n  ${found}\nand should export\n  ${expected}")
endif()
