/* Convlet on an OpenCL 1.2 device: quantized convolution, add and multiply.
 *
 * The descriptors, the shapes and the three steps are those of convlet.h, and quantized and integer
 * results are the CPU's bytes. A create call compiles a kernel and copies the weights to the
 * device; a run only enqueues. What this backend lacks is CONVLET_UNSUPPORTED. */
#ifndef CONVLET_OPENCL_H
#define CONVLET_OPENCL_H

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#ifdef __APPLE__
#include <OpenCL/cl.h>
#else
#include <CL/cl.h>
#endif

#include "convlet.h"

#ifdef __cplusplus
extern "C" {
#endif

/* This thread's last failure in a call of this header, with the compiler's whole log if a kernel
 * did not build. Never NULL. The text lasts until the thread's next failure. */
CONVLET_API const char* convlet_opencl_last_error(void);

/* ---- Context ---- */

typedef struct {
  size_t struct_size;
  /* Convlet retains it. NULL (the default) makes a new one. */
  cl_context context;
  /* NULL (the default) is the context's first device. Without a context, it is the first GPU of
   * any platform, or else the first device of any kind. */
  cl_device_id device;
  /* The adjacent channels that one work item computes: 4, 8 or 16. The default, 0, is the nearest
   * to the device's preferred width of int vectors. Results do not depend on it. */
  size_t lanes;
} convlet_opencl_context_desc;

/* A device and the kernels compiled for it so far. */
typedef struct convlet_opencl_context convlet_opencl_context;

CONVLET_API void convlet_opencl_init_context_desc(convlet_opencl_context_desc* desc,
                                                  size_t struct_size);

/* A NULL `desc` means the defaults. With no platform or device, it is CONVLET_UNSUPPORTED. */
CONVLET_API convlet_status convlet_opencl_create_context(const convlet_opencl_context_desc* desc,
                                                         convlet_opencl_context** out);

/* For making queues and buffers. Neither is retained for the caller. NULL gives NULL. */
CONVLET_API cl_context convlet_opencl_cl_context(const convlet_opencl_context* context);
CONVLET_API cl_device_id convlet_opencl_cl_device(const convlet_opencl_context* context);

/* Operators made from the context stay valid. NULL is fine. */
CONVLET_API void convlet_opencl_destroy_context(convlet_opencl_context* context);

/* ---- Operators ---- */

typedef struct convlet_opencl_operator convlet_opencl_operator;

/* With `out` NULL, a create call only checks the descriptor, and needs no context or weights. */

/* The input is qu8 or qs8, and the algorithm AUTO or DIRECT. */
CONVLET_API convlet_status convlet_opencl_create_convolution(const convlet_opencl_context* context,
                                                             const convlet_convolution_desc* desc,
                                                             convlet_opencl_operator** out);

/* Any dtype but f16. */
CONVLET_API convlet_status convlet_opencl_create_add(const convlet_opencl_context* context,
                                                     const convlet_binary_desc* desc,
                                                     convlet_opencl_operator** out);
CONVLET_API convlet_status convlet_opencl_create_multiply(const convlet_opencl_context* context,
                                                          const convlet_binary_desc* desc,
                                                          convlet_opencl_operator** out);

/* As their namesakes in convlet.h. setup and destroy need their operator to themselves, but need
 * not wait for its enqueued runs. All other calls may be concurrent. */
CONVLET_API convlet_status convlet_opencl_setup(convlet_opencl_operator* op,
                                                const convlet_shape* inputs, size_t input_count);
CONVLET_API convlet_status convlet_opencl_output_shape(const convlet_opencl_operator* op,
                                                       size_t index, convlet_shape* out);
CONVLET_API const char* convlet_opencl_kernel_name(const convlet_opencl_operator* op);
CONVLET_API void convlet_opencl_destroy(convlet_opencl_operator* op);

/* A tensor in a buffer or sub-buffer of the operator's cl_context. It spans less than 2^31 bytes.
 * `offset` is in bytes and a multiple of the element's size. `strides` is as in convlet_input. */
typedef struct {
  cl_mem data;
  size_t offset;
  const size_t* strides;
} convlet_opencl_tensor;

/* Enqueues one command, and neither flushes nor waits. The last three arguments are those of any
 * clEnqueue call: events to wait for, and NULL or a place for an event that the caller releases.
 * Tensors may overlap as in convlet_run. */
CONVLET_API convlet_status convlet_opencl_run(
    const convlet_opencl_operator* op, cl_command_queue queue, const convlet_opencl_tensor* inputs,
    size_t input_count, const convlet_opencl_tensor* outputs, size_t output_count,
    cl_uint wait_count, const cl_event* wait_list, cl_event* event);

#ifdef __cplusplus
}
#endif

#endif
