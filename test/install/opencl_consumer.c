/* A user's program on OpenCL. */
#include <convlet_opencl.h>
#include <stdio.h>
#include <string.h>

int main(void) {
  float values[4] = {1, 2, 3, 4};
  const convlet_shape shapes[2] = {{1, {4}}, {1, {4}}};
  convlet_binary_desc desc;
  convlet_init_binary_desc(&desc, sizeof desc);

  convlet_opencl_context* context = NULL;
  convlet_opencl_operator* op = NULL;
  if (convlet_opencl_create_context(NULL, &context) != CONVLET_OK ||
      convlet_opencl_create_multiply(context, &desc, &op) != CONVLET_OK ||
      convlet_opencl_setup(op, shapes, 2) != CONVLET_OK) {
    fprintf(stderr, "%s\n", convlet_opencl_last_error());
    return 1;
  }
  cl_context handle = convlet_opencl_cl_context(context);
  cl_command_queue queue = clCreateCommandQueue(handle, convlet_opencl_cl_device(context), 0, NULL);
  cl_mem buffer = clCreateBuffer(handle, CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL);
  const convlet_opencl_tensor tensors[2] = {{buffer, 0, NULL}, {buffer, 0, NULL}};
  convlet_opencl_run(op, queue, tensors, 2, tensors, 1, 0, NULL, NULL);
  clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL);
  printf("4 * 4 = %g\n", values[3]);

  /* Each library keeps its own message, however they are linked. */
  convlet_opencl_run(op, NULL, tensors, 2, tensors, 1, 0, NULL, NULL);
  convlet_setup(NULL, shapes, 2);
  const int reports = strcmp(convlet_opencl_last_error(), "queue is NULL") == 0 &&
                      strcmp(convlet_last_error(), "op is NULL") == 0;

  clReleaseMemObject(buffer);
  clReleaseCommandQueue(queue);
  convlet_opencl_destroy(op);
  convlet_opencl_destroy_context(context);
  return values[3] == 16 && reports ? 0 : 1;
}
