#include "layers.h"

#include <fstream>
#include <sstream>
#include <stdexcept>

namespace convlet::bench {

std::string Layer::name() const {
  std::ostringstream text;
  text << set << '/' << kind << '/' << size << 'x' << size << 'x' << input_channels << '-'
       << output_channels << "-k" << kernel << 's' << stride;
  if (groups > 1) text << "-g" << groups;
  return text.str();
}

convlet_convolution_desc Layer::desc(const convlet_type& type) const {
  convlet_convolution_desc d;
  convlet_init_convolution_desc(&d, sizeof d);
  d.input = d.output = d.weight_type = type;
  d.input_channels = input_channels;
  d.output_channels = output_channels;
  d.groups = groups;
  d.kernel_height = d.kernel_width = kernel;
  d.stride_height = d.stride_width = stride;
  d.padding = CONVLET_PADDING_SAME;
  return d;
}

std::vector<Layer> read_layers() {
  std::ifstream file(CONVLET_LAYERS_FILE);
  if (!file) throw std::runtime_error("cannot read " CONVLET_LAYERS_FILE);
  std::vector<Layer> layers;
  for (std::string line; std::getline(file, line);) {
    if (line.empty() || line.front() == '#') continue;
    Layer& layer = layers.emplace_back();
    std::istringstream fields(line);
    fields >> layer.set >> layer.kind >> layer.count >> layer.size >> layer.input_channels >>
        layer.output_channels >> layer.kernel >> layer.stride >> layer.groups;
    if (!fields) throw std::runtime_error("a layer needs nine fields: " + line);
  }
  return layers;
}

}  // namespace convlet::bench
