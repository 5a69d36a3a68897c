# Builds the test-only stand-in for the CUDA driver. See docs/emulator.md.
#
#   make OUT=dir [ASAN=1] [KERNELS='a.cu b.cu']

OUT     ?= ../../../build/emulator$(if $(filter 1,$(ASAN)),-asan)
KERNELS ?= ../src/*.cu

out     := $(abspath $(OUT))
kernels := $(abspath $(wildcard $(KERNELS)))
objects := $(patsubst src/%.cpp,$(out)/obj/%.o,$(wildcard src/*.cpp)) \
           $(patsubst %,$(out)/obj/%.o,$(notdir $(kernels)))

# The fiber switch jumps between stacks, which control-flow protection forbids.
flags := -std=c++17 -fPIC -fvisibility=hidden -fno-exceptions -fcf-protection=none -g1 -Wall -Wextra

# -fwhole-program keeps each file's symbols to itself, as in a CUDA module.
# Contraction is off so that every machine and both builds round alike.
# The alignment and bounds checks call the handlers in src/faults.cpp.
kernel_flags := -x c++ -include src/prelude.h -fwhole-program -fno-strict-aliasing \
                -ffp-contract=off -fno-math-errno $(shell grep -qw fma /proc/cpuinfo && echo -mfma) \
                -fsanitize=alignment,bounds -fno-sanitize-recover=all \
                -Wno-unknown-pragmas -Wno-unused-parameter -Wno-unused-function

ifeq ($(ASAN),1)
flags        += -DSTANDIN_ASAN
kernel_flags += -O1 -fsanitize=address --param asan-use-after-return=0
link_flags   := -fsanitize=address
else
kernel_flags += -O2
endif

# The rename leaves the old library intact for a process that has it loaded.
$(out)/libcuda.so.1: $(objects)
	$(CXX) -shared -pthread -Wl,-soname,libcuda.so.1 -Wl,-z,defs $(link_flags) -o $@.new $^ -lrt
	mv $@.new $@

$(out)/obj/%.o: src/%.cpp $(out)/obj/options
	$(CXX) $(flags) -O2 -MMD -MP -c -o $@ $<

vpath %.cu $(sort $(dir $(kernels)))
$(out)/obj/%.cu.o: %.cu $(out)/obj/options
	$(CXX) $(flags) $(kernel_flags) -MMD -MP -c -o $@ $<

# Rewritten only when it differs, so that new options or a new list of kernels rebuild everything.
options := $(CXX) $(flags) $(kernel_flags) $(kernels)
$(out)/obj/options: always
	@mkdir -p $(@D)
	@echo '$(options)' | cmp -s - $@ || echo '$(options)' > $@

.PHONY: always
-include $(objects:.o=.d)
