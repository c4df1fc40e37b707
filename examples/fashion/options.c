#include "options.h"

#include <errno.h>
#include <getopt.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fail.h"

enum { kDefaultBatch = 50, kDefaultMilliseconds = 500 };
enum { kMaxThreads = 1024, kMaxBatch = 1000, kMaxMilliseconds = 3600000 };

static void print_usage(void) {
  printf(
      "Usage: fashion [OPTION]... [FOLDER]\n"
      "Classifies the Fashion-MNIST test images in FOLDER (default: the bundled ones).\n"
      "\n"
      "  --threads N       default: one for each CPU that this process may use\n"
      "  --batch N         images in one run of the network (default %d)\n"
      "  --milliseconds N  the least time to measure each type for (default %d)\n"
      "  --model FILE      default: the bundled model\n",
      kDefaultBatch, kDefaultMilliseconds);
}

/* pthreadpool's own default counts all CPUs, and its spinning threads crawl if they share one. */
static size_t usable_cpus(void) {
  cpu_set_t cpus;
  if (sched_getaffinity(0, sizeof cpus, &cpus) != 0) {
    fail("cannot count the CPUs (%s), so give --threads", strerror(errno));
  }
  return (size_t)CPU_COUNT(&cpus);
}

static size_t parse_number(const char* option, const char* text, long min, long max) {
  char* end = NULL;
  const long number = strtol(text, &end, 10);
  if (end == text || *end != '\0' || number < min || number > max) {
    fail("%s is '%s', expected %ld to %ld", option, text, min, max);
  }
  return (size_t)number;
}

Options parse_options(int argc, char** argv) {
  static const struct option kOptions[] = {{"threads", required_argument, NULL, 't'},
                                           {"batch", required_argument, NULL, 'b'},
                                           {"milliseconds", required_argument, NULL, 's'},
                                           {"model", required_argument, NULL, 'm'},
                                           {"help", no_argument, NULL, 'h'},
                                           {NULL, 0, NULL, 0}};
  Options options = {.dataset_folder = FASHION_DATA_FOLDER,
                     .model_path = FASHION_DATA_FOLDER "/model.bin",
                     .batch = kDefaultBatch,
                     .milliseconds = kDefaultMilliseconds};
  for (int key = 0; (key = getopt_long(argc, argv, "h", kOptions, NULL)) != -1;) {
    switch (key) {
      case 't':
        options.threads = parse_number("--threads", optarg, 1, kMaxThreads);
        break;
      case 'b':
        options.batch = parse_number("--batch", optarg, 1, kMaxBatch);
        break;
      case 's':
        options.milliseconds = parse_number("--milliseconds", optarg, 0, kMaxMilliseconds);
        break;
      case 'm':
        options.model_path = optarg;
        break;
      case 'h':
        print_usage();
        exit(EXIT_SUCCESS);
      default:
        fail("--help lists the options");
    }
  }
  if (argc - optind > 1) fail("expected at most one folder, but got %d", argc - optind);
  if (optind < argc) options.dataset_folder = argv[optind];
  if (options.threads == 0) options.threads = usable_cpus();
  return options;
}
