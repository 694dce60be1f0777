#define WORDS_PER_TASK 16384

task void gatherWords(const uniform int index[], const uniform int table[], uniform int result[],
                      uniform int count) {
  uniform int first = taskIndex * WORDS_PER_TASK;
  uniform int end = min(count, first + WORDS_PER_TASK);
  for (uniform int i = first; i < end; i += programCount) {
    streaming_store(result + i, table[index[i + programIndex]]);
  }
  memory_barrier();
}

export void gather(const uniform int index[], const uniform int table[], uniform int result[],
                   uniform int width, uniform int height) {
  launch[(width + WORDS_PER_TASK - 1) / WORDS_PER_TASK] gatherWords(index, table, result, width);
}
