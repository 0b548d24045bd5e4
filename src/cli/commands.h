/* The program's commands. Each takes the whole command line and returns the exit status. */
#ifndef AMG_CLI_COMMANDS_H
#define AMG_CLI_COMMANDS_H

#include "base/options.h"

int command_solve(int argc, char **argv);
int command_plan(int argc, char **argv);
int command_probe(int argc, char **argv);
int command_info(int argc, char **argv);

void print_usage(void);
void print_options_help(bool planning);
void print_probe_help(int probe); /* of all, if it is negative */

/* The options of solve or plan, from the command line and --config. */
bool read_options(options *o, bool planning, int argc, char **argv, fault *f);
bool read_probe_options(options *o, int argc, char **argv, fault *f);

/* The probe that the command line names, or -1. */
int named_probe(int argc, char **argv);

/* Prints the fault once, however many ranks were launched with it, and returns its status. */
int exit_with(fault *f);

#endif
