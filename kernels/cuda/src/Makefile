# Compiles the kernels to the PTX that package cuda embeds. It needs nvcc 12.0, whose output is
# reproducible and runs on every later driver, and no GPU.

NVCC  ?= nvcc
PTXAS ?= $(patsubst ./%,%,$(dir $(NVCC))ptxas)

ptx := $(patsubst %.cu,../ptx/%.ptx,$(wildcard *.cu))

.PHONY: all spills
all: $(ptx)

../ptx/%.ptx: %.cu $(wildcard *.cuh)
	$(NVCC) -std=c++17 -ptx -arch=compute_70 -Werror all-warnings -o $@ $<

# Lists each kernel's registers on sm_90, and fails if one has anything in local memory.
spills: $(ptx)
	@set -e; report=$$(mktemp); trap 'rm -f $$report $$report.cubin' EXIT; \
	for file in $(ptx); do $(PTXAS) -v -arch=sm_90 -o $$report.cubin $$file 2>>$$report; done; \
	awk '/Function properties/ { name = $$NF } /stack frame/ { local = $$1 + $$5 + $$9 } \
		/Used/ { print name, $$5, "registers,", local, "bytes of stack and spills"; seen = 1; bad += local } \
		END { exit bad || !seen }' $$report
