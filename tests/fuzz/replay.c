/* Runs a fuzz target on the files that it is given, as libFuzzer's own main() does. */
#include "target.h"

int main(int argc, char **argv) {
    static uint8_t data[1 << 20];
    for (int i = 1; i < argc; i++) {
        FILE *file = fopen(argv[i], "rb");
        REQUIRE(file);
        const size_t size = fread(data, 1, sizeof data, file);
        fclose(file);
        fprintf(stderr, "Running: %s\n", argv[i]);
        LLVMFuzzerTestOneInput(data, size);
    }
    return 0;
}
