// Loops, a callee that becomes a memset, mutual recursion, and a string that looks like a banner.
int puts(const char *);
int calls;

static void clear(int *cells, int n) {
  for (int i = 0; i < n; i++)
    cells[i] = 0;
}

static int pong(unsigned n);
__attribute__((noinline)) static int ping(unsigned n) { calls++; return n ? pong(n - 1) + 2 : 1; }
__attribute__((noinline)) static int pong(unsigned n) { return n ? ping(n - 1) * 5 : 7; }

int triple(int n) {
  int sum = 0;
  for (int i = 0; i < n; i++)
    sum += 3;
  return sum;
}

int trace(const int *matrix, int rows, int columns) {
  int sum = 0;
  for (int r = 0; r < rows; r++)
    for (int c = 0; c < columns; c++)
      sum ^= matrix[r * columns + c];
  return sum;
}

int reset(int *cells, int n) {
  puts("\n; *** IR Dump After Impostor on reset ***\n");
  clear(cells, n);
  return ping(n);
}
