/* Preloaded into amgscale, this runs its main once for each command, since starting a job takes longer than a
 * small solve. MPI starts and ends once.
 *
 * Rank R reads its commands from the pipe $MANY_COMMANDS/R, where it can wait without using a core. A command
 * is its number of words and then the words, each ended by a zero byte. Rank 0 ends its output with the line
 * "exit STATUS". */
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef int main_function(int argc, char **argv, char **environment);
typedef int start_function(main_function *, int, char **, void *, void *, void *, void *);

static main_function *program_main;

int MPI_Init(int *argc, char ***argv) {
    (void)argc;
    (void)argv;
    return MPI_SUCCESS;
}

int MPI_Finalize(void) { return MPI_SUCCESS; }

/* NULL at the end of the pipe. */
static char *read_word(FILE *commands) {
    char *word = NULL;
    if (getdelim(&word, &(size_t){0}, '\0', commands) > 0) return word;
    free(word);
    return NULL;
}

static int run_command(FILE *commands, int count, char **environment) {
    char **words = calloc((size_t)count + 1, sizeof *words);
    for (int i = 0; i < count; i++) words[i] = read_word(commands);
    int status = program_main(count, words, environment);
    fflush(NULL);
    for (int i = 0; i < count; i++) free(words[i]);
    free(words);
    PMPI_Allreduce(MPI_IN_PLACE, &status, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    return status;
}

static int run_commands(int argc, char **argv, char **environment) {
    const int output = dup(STDOUT_FILENO); /* --json takes the original away */
    int rank = 0;
    PMPI_Init(&argc, &argv);
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    char path[4096];
    snprintf(path, sizeof path, "%s/%d", getenv("MANY_COMMANDS"), rank);
    FILE *commands = fopen(path, "re");
    if (!commands) abort();
    for (char *count; (count = read_word(commands)); free(count)) {
        const int status = run_command(commands, atoi(count), environment);
        if (rank == 0) dprintf(output, "exit %d\n", status);
    }
    fclose(commands);
    return PMPI_Finalize();
}

/* This is the function of the C library that calls main. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
int __libc_start_main(main_function *own, int argc, char **argv, void *a, void *b, void *c, void *d) {
    program_main = own;
    return ((start_function *)dlsym(RTLD_NEXT, "__libc_start_main"))(run_commands, argc, argv, a, b, c, d);
}
