/* A user's program. It needs each of the library's dependencies, so a missing one fails to link. */
#include <convlet.h>
#include <stdio.h>

int main(void) {
  const float a = 2;
  const float b = 3;
  float sum = 0;
  const convlet_shape shapes[2] = {{1, {1}}, {1, {1}}};
  const convlet_input inputs[2] = {{&a, sizeof a, NULL}, {&b, sizeof b, NULL}};
  const convlet_output output = {&sum, sizeof sum, NULL};
  const convlet_executor executor = convlet_pthreadpool_executor(NULL);
  convlet_binary_desc desc;
  convlet_init_binary_desc(&desc, sizeof desc);

  convlet_operator* op = NULL;
  if (convlet_create_add(NULL, &desc, &op) != CONVLET_OK ||
      convlet_setup(op, shapes, 2) != CONVLET_OK ||
      convlet_run(op, inputs, 2, &output, 1, NULL, 0, &executor) != CONVLET_OK) {
    fprintf(stderr, "%s\n", convlet_last_error());
    return 1;
  }
  convlet_destroy(op);
  printf("2 + 3 = %g, with version %u\n", sum, (unsigned)convlet_version());
  return sum == 5 && convlet_version() == CONVLET_VERSION ? 0 : 1;
}
