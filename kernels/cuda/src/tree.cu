// The kernels for trees, which differ in where a variant is kept and in who waits between stages.
#include "tree.cuh"

// A block takes one variant through all the steps, with the cells in shared memory, and with R, σ
// and S there too if they fit.
template <bool Whole>
INLINE void fused(const TreeArgs& args) {
  MG_SHARED(memory);
  const Variant home(args, blockIdx.x);
  Variant v = home;
  v.cells = reinterpret_cast<double*>(memory);
  auto copy = [&](const Variant& to, const Variant& from) {
    for (int i = threadIdx.x; i < args.stateCells; i += blockDim.x) {
      const Three cell{from.regret[i], from.current[i], from.sum[i]};
      to.regret[i] = cell.a, to.current[i] = cell.b, to.sum[i] = cell.c;
    }
  };
  if (Whole) {
    v.regret = v.cells + args.cellCount;
    v.current = v.regret + args.stateCells;
    v.sum = v.current + args.stateCells;
    copy(v, home);  // the first stage reads none of it, and ends with a barrier
  }
  for (int step = 0, from = args.first; step < args.budget; step++, from = args.loop) {
    if (step % checkEvery == 0 && __syncthreads_or(threadIdx.x == 0 && *args.stop)) return;
    Stage next = args.stages[from];
    for (int k = from; k < args.last; k++) {
      const Stage stage = next;
      next = args.stages[k + 1];  // those that score follow
      v.run<false>(stage, args.steps + step);
      __syncthreads();
    }
  }
  if (Whole) copy(home, v);
}

MG_KERNEL(tree_fused_whole, 512, 2, TreeArgs) { fused<true>(args); }
MG_KERNEL(tree_fused_cells, 1024, 1, TreeArgs) { fused<false>(args); }

// With everything in global memory, blocks either share one stage, or take a variant each through
// several. Neighbours have the same slices of different variants, so the tree is fetched once.
template <bool Scores>
INLINE void levels(const TreeArgs& args) {
  const int part = blockIdx.x / args.variants;
  const Variant v(args, blockIdx.x % args.variants);
  Stage next = args.stages[args.first];
  // An iteration's last stage goes down, so blocks that share it have no use for the step that one of them moves on.
  const int step = Scores || (args.ticks && args.share) ? 0 : args.cursors[v.index];
  for (int k = args.first; k < args.last; k++) {
    Stage stage = next;
    if (k + 1 < args.last) next = args.stages[k + 1];
    if (args.share) {
      stage.from += part * args.share;
      stage.to = min(stage.to, stage.from + args.share);
    }
    v.run<Scores>(stage, args.steps + step);
    __syncthreads();
  }
  if (args.ticks && part == 0 && threadIdx.x == 0) args.cursors[v.index]++;
}

MG_KERNEL(tree_levels, 1024, 1, TreeArgs) { levels<false>(args); }
MG_KERNEL(tree_score, 1024, 1, TreeArgs) { levels<true>(args); }
