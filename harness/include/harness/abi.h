/* The binary interface between the harness and a plugin, in plain C.
 *
 * A plugin exports one symbol, harness_plugin_entry. The structs here never change: a new feature
 * is a named extension, asked for through either side's `extension` function. C++ authors use
 * plugin.hpp and need none of this. Unless a comment says otherwise, every call is made on the
 * worker's main thread, and a string need only live until the call returns. */
#ifndef HARNESS_ABI_H
#define HARNESS_ABI_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define HARNESS_ABI_VERSION 1

/* Outputs hold this 16-bit pattern, repeated, before every launch. It is a NaN in half,
 * bfloat16, float and double. Outputs of an fp8 type hold its NaN, 0xFF, in every byte. */
#define HARNESS_POISON 0xFFF5

enum { HARNESS_PARAM_INT, HARNESS_PARAM_REAL, HARNESS_PARAM_BOOL, HARNESS_PARAM_TEXT };

/* The member that a parameter's type selects holds the value. A bool is `integer`, 0 or 1. */
typedef struct harness_value {
  int64_t integer;
  double real;
  const char* text;
} harness_value;

typedef struct harness_param {
  const char* name;
  const char* help;
  uint32_t type; /* HARNESS_PARAM_* */
  harness_value preset;
  harness_value min; /* inclusive, for numbers */
  harness_value max;
  const char* const* choices; /* for text: a list that ends with NULL, or NULL for any text */
} harness_param;

enum {
  HARNESS_ROLE_INPUT,  /* must not change */
  HARNESS_ROLE_OUTPUT, /* poisoned before every launch */
  HARNESS_ROLE_INOUT,  /* restored before every launch */
  HARNESS_ROLE_SCRATCH /* restored before every launch, and no part of the answer */
};

enum {
  HARNESS_MEMORY_DEVICE,
  HARNESS_MEMORY_PINNED,
  HARNESS_MEMORY_MANAGED,   /* every launch starts with the pages on the host */
  HARNESS_MEMORY_PREFETCHED /* the same, and the timed launch begins by prefetching them */
};

enum {
  HARNESS_ELEMENT_BYTES, /* any other type: random bits */
  HARNESS_ELEMENT_INTEGER,
  HARNESS_ELEMENT_FLOAT, /* IEEE half, single or double, by size */
  HARNESS_ELEMENT_BFLOAT16,
  HARNESS_ELEMENT_FP8_E4M3,
  HARNESS_ELEMENT_FP8_E5M2
};

enum {
  HARNESS_FILL_RANDOM, /* seeded: any integer, or floats from -1 to 1 */
  HARNESS_FILL_RANGE,  /* seeded, from `low` to `high` inclusive */
  HARNESS_FILL_GIVEN   /* copied from `given` */
};

typedef struct harness_buffer_spec {
  const char* name;
  uint32_t role;    /* HARNESS_ROLE_* */
  uint32_t memory;  /* HARNESS_MEMORY_* */
  uint32_t element; /* HARNESS_ELEMENT_* */
  uint32_t fill;    /* HARNESS_FILL_*, for inputs and in-place buffers */
  uint64_t element_bytes;
  uint64_t count;
  harness_value low; /* `integer` or `real`, as the element is */
  harness_value high;
  const void* given;
} harness_buffer_spec;

enum { HARNESS_VIEW_CURRENT, HARNESS_VIEW_INITIAL };

/* Owned by the harness until the workload has been destroyed. */
typedef struct harness_buffer {
  const char* name;
  void* data;           /* in the memory of the device that runs the case */
  const void* views[2]; /* host copies by HARNESS_VIEW_*: NULL until `fetch`; read atomically */
} harness_buffer;

enum {
  HARNESS_REPORT_ERROR,         /* the case cannot go on; name a CUDA error by cudaGetErrorName */
  HARNESS_REPORT_SKIP,          /* the case does not apply here */
  HARNESS_REPORT_PASSED,        /* a comparison passed; the text names what was compared */
  HARNESS_REPORT_WRONG,         /* a comparison failed */
  HARNESS_REPORT_NEVER_WRITTEN, /* it failed where poison remains */
  HARNESS_REPORT_WRAPPED,       /* it failed by a multiple of 2^32 */
  HARNESS_REPORT_LOOSE          /* it passed, but proves nothing; the text says why */
};

/* The harness's services for one set-up. It lives until the workload has been destroyed. A
 * function that returns NULL has recorded why, and the plugin should return non-zero. */
typedef struct harness_host {
  void* self;
  uint32_t on_gpu;
  void* stream; /* the cudaStream_t that launches get; NULL on the CPU */
  const harness_value* (*param)(void* self, const char* name);
  /* In `setup`; scratch buffers in `check` too. */
  harness_buffer* (*allocate)(void* self, const harness_buffer_spec* spec);
  /* From any thread. The copy is valid until the next launch. */
  const void* (*fetch)(void* self, harness_buffer* buffer, uint32_t view);
  /* Whether two buffers hold the same bytes and no NaN, by digests made where they lie. */
  uint32_t (*same)(void* self, harness_buffer* a, harness_buffer* b);
  void (*report)(void* self, uint32_t kind, const char* text);
  void (*metric)(void* self, const char* name, uint32_t type, harness_value value);
  const void* (*extension)(void* self, const char* name);
} harness_host;

/* The host's extension for checks that compare a buffer element by element. Call it in `check`. */
#define HARNESS_EXT_CHECKS "harness.checks/1"

typedef struct harness_comparison {
  harness_buffer* buffer; /* NULL for a single figure */
  const char* what;       /* the buffer's or the figure's name */
  uint64_t count;         /* of the elements compared, from the first on */
  double worst_error;     /* the largest |actual - expected| */
  uint32_t inexact;       /* some element is not the expected one, rounded to its type */
} harness_comparison;

typedef struct harness_ext_checks {
  /* Reports a comparison that passed, in place of HARNESS_REPORT_PASSED. */
  void (*passed)(void* self, const harness_comparison* comparison);
  /* Only the first `count` elements of this output or in-place buffer are the answer. In `setup`
   * too. */
  void (*first)(void* self, harness_buffer* buffer, uint64_t count);
  /* Whether the harness has spoiled the output on purpose, to see the check fail. Only the verdict
   * then matters, so a comparison may stop at its first mismatch. */
  uint32_t (*on_trial)(void* self);
} harness_ext_checks;

/* The host's extension for inputs that must keep their values. Call it in `setup`. */
#define HARNESS_EXT_INPUTS "harness.inputs/1"

typedef struct harness_ext_inputs {
  /* The harness gives this input or in-place buffer no other values, so the set-up and the launches
   * may keep what they have prepared from it. */
  void (*fixed)(void* self, harness_buffer* buffer);
} harness_ext_inputs;

/* Zeroed by the harness and filled by `setup`. Any function may be NULL. Each returns 0, or
 * non-zero after reporting an error or a skip. */
typedef struct harness_workload {
  void* self;
  double bytes; /* per launch, or 0 */
  double items;
  double flops;
  int32_t (*gpu)(void* self);   /* timed */
  int32_t (*cpu)(void* self);   /* timed */
  int32_t (*reset)(void* self); /* before every launch, untimed */
  int32_t (*check)(void* self); /* after a launch has finished, untimed */
  void (*destroy)(void* self);  /* not called after a failure */
} harness_workload;

/* The versions that built the plugin, as dotted text; NULL where one does not apply. */
typedef struct harness_build {
  const char* nvcc;
  const char* runtime;
  const char* thrust;
  const char* curand;
  const char* host_compiler;
} harness_build;

/* The plugin's extension for parameters that name files: a list of their names, as `const char*`,
 * that ends with NULL. Each is a text parameter, and `param` gives it as an absolute path. */
#define HARNESS_EXT_FILES "harness.files/1"

/* The plugin's extension for an adapter to a language whose workloads allocate their own outputs.
 * Both functions are untimed, get the workload's `self`, and may only queue their work. */
#define HARNESS_EXT_ADAPTER "harness.adapter/1"

typedef struct harness_ext_adapter {
  int32_t (*prepared)(void* self); /* before every launch, when its buffers have been prepared */
  int32_t (*collect)(void* self);  /* once after a launch, before its results are read */
  double dispatch_ns;              /* what the language may add to each operation, on the host */
} harness_ext_adapter;

/* The table and all that it points to live as long as the process. */
typedef struct harness_plugin {
  uint32_t abi_version; /* HARNESS_ABI_VERSION */
  uint32_t param_count;
  const char* name;
  const char* description;
  const harness_param* params;
  harness_build build;
  /* Called for each fresh set-up, after the one before has been destroyed. */
  int32_t (*setup)(const harness_host* host, harness_workload* workload);
  const void* (*extension)(const char* name); /* may be NULL */
} harness_plugin;

/* Must work on a machine with no GPU. */
__attribute__((visibility("default"))) const harness_plugin* harness_plugin_entry(void);

#ifdef __cplusplus
}
#endif

#endif
