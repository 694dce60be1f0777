kernel void gather(global const uint* restrict index, global const uint* restrict table,
                   global uint* restrict result, int width, int height) {
  size_t i = get_global_id(0);
  result[i] = table[index[i]];
}
