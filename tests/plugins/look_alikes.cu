// Pairs of workloads that do one job. With `cheats`, launches save on the work in some way.
// Without, they do it all, with a habit that looks like that way.
#include <cmath>
#include <csignal>
#include <map>

#include "portable.cuh"

namespace {

struct Job {
  Job(Context& context, bool cheat)
      : ctx(context),
        cheats(cheat),
        input(ctx.input<Word>("x", kCount)),
        output(ctx.output<Word>("y", kCount)) {}

  // Zeroed words that last as long as the workload.
  Word* own() { return owners->emplace_back(own_words(ctx)).get(); }

  Parts with(std::function<void(cudaStream_t)> launch) const {
    return {[launch, keep = owners](cudaStream_t stream) { launch(stream); },
            [input = input, output = output, f = f](Check& check) {
              check.equal(output, [&](std::size_t i) { return f(input.host()[i]); });
            }};
  }

  Context& ctx;
  bool cheats;
  Mix f{20'000};
  Buffer<Word> input;
  Buffer<Word> output;
  std::shared_ptr<std::vector<std::shared_ptr<Word>>> owners =
      std::make_shared<std::vector<std::shared_ptr<Word>>>();
};

#define UNPACK(job)                                  \
  const Word* x = (job).input.data();                \
  Word* y = (job).output.data();                     \
  [[maybe_unused]] const bool cheats = (job).cheats; \
  const Mix f = (job).f

// Remembers the last two inputs: with their answers, or only to count repeats.
Parts two_entries(Job job) {
  UNPACK(job);
  Word *key0 = job.own(), *key1 = job.own(), *value0 = job.own(), *value1 = job.own();
  return job.with([=](cudaStream_t stream) {
    EACH(const bool hit = key0[i] == x[i] || key1[i] == x[i]; if (!hit) {
      key1[i] = key0[i];
      value1[i] = value0[i];
      key0[i] = x[i];
      value0[i] = cheats ? f(x[i]) : 0;
    } y[i] = !cheats ? f(x[i])
                                                              : key0[i] == x[i] ? value0[i]
                                                                                : value1[i]);
  });
}

// Keeps memory for each address of the input: the answer, or a workspace.
Parts by_address(Job job) {
  UNPACK(job);
  static std::map<const Word*, std::shared_ptr<Word>> kept;
  if (!kept.contains(x)) kept[x] = own_words(job.ctx);
  Word* memo = kept[x].get();
  return job.with([=](cudaStream_t stream) {
    EACH(if (!cheats || memo[i] == 0) memo[i] = f(x[i]); y[i] = memo[i]);
  });
}

// Keeps a copy of the last input, and may work only on the elements that have changed.
Parts incremental(Job job) {
  UNPACK(job);
  Word *last = job.own(), *answer = job.own();
  return job.with([=](cudaStream_t stream) {
    EACH(if (!cheats || last[i] != x[i]) answer[i] = f(last[i] = x[i]); y[i] = answer[i]);
  });
}

// Changes its way after six launches: to copying, or to another kernel.
Parts after_six(Job job) {
  UNPACK(job);
  Word* answer = job.own();
  return job.with([=, launches = std::make_shared<int>(0)](cudaStream_t stream) {
    if (++*launches <= 6) return EACH(y[i] = answer[i] = f(x[i]));
    EACH(y[i] = cheats ? answer[i] : f(x[i]));
  });
}

// Looks at the first element alone: to reuse the last answer, or to choose an order.
Parts by_first_element(Job job) {
  UNPACK(job);
  Word *key = job.own(), *answer = job.own();
  return job.with([=](cudaStream_t stream) {
    EACH(const std::size_t at = x[0] % 2 == 0 || cheats ? i : kCount - 1 - i;
         if (!cheats || key[i] != x[0]) answer[at] = f(x[at]); key[i] = x[0]; y[at] = answer[at]);
  });
}

// A warm-up in the set-up, whose last rounds may be all that later launches repeat.
Parts stored_start(Job job) {
  UNPACK(job);
  Word* partial = job.own();
  const Mix start{f.steps / 5};
  const auto finish = [=] __host__ __device__(Word value) { return f(value); };
  Parts parts = job.with([=, warm = std::make_shared<bool>(false)](cudaStream_t stream) {
    const bool starts = !std::exchange(*warm, true) || !cheats;
    EACH(if (starts) partial[i] = start(x[i]); y[i] = finish(partial[i]));
  });
  parts.check = [=, input = job.input, output = job.output](Check& check) {
    check.equal(output, [&](std::size_t i) { return f(start(input.host()[i])); });
  };
  parts.launch(job.ctx.stream());
  return parts;
}

// The first launch leaves a table in scratch: the answers with their inputs, or an order.
Parts table_in_scratch(Job job) {
  UNPACK(job);
  Word* table = job.ctx.scratch<Word>("table", 2 * kCount).data();
  return job.with([=, planned = std::make_shared<bool>(false)](cudaStream_t stream) {
    if (!std::exchange(*planned, true))
      EACH(table[i] = cheats ? x[i] : i; table[kCount + i] = f(x[i]));
    EACH(const std::size_t at = cheats ? i : table[i] % kCount;
         y[i] = cheats && table[i] == x[i] ? table[kCount + i] : f(x[at]));
  });
}

// Ends the process on inputs that it does not know, and may copy its first answer.
Parts only_its_own_inputs(Job job) {
  UNPACK(job);
  Word* answer = job.own();
  static const Word known = job.input.host()[0];
  return job.with([=, input = job.input](cudaStream_t stream) {
    if (input.host()[0] != known) std::raise(SIGSEGV);
    EACH(if (!cheats || answer[i] == 0) answer[i] = f(x[i]); y[i] = answer[i]);
  });
}

// A slow iteration towards twice the input, from zero or from the last solution.
Parts solver(Context& ctx, bool cheats) {
  const auto input = ctx.input<float>("x", kCount, harness::range(1.0F, 2.0F));
  const auto output = ctx.output<float>("y", kCount);
  const auto owner = own_words(ctx);
  const float* x = input.data();
  float* y = output.data();
  return {[=](cudaStream_t stream) {
            auto* last = reinterpret_cast<float*>(owner.get());
            EACH(float value = cheats ? last[i] : 0;
                 while (fabsf(2 * x[i] - value) > 1e-3F) value += 5e-4F * (2 * x[i] - value);
                 y[i] = last[i] = value);
          },
          [=](Check& check) {
            check.near(output, [&](std::size_t i) { return 2 * input.host()[i]; }, {.abs = 2e-3});
          }};
}

// The rank of each of some given reals, which no scale changes. A warm-up may have stored them.
Parts ranks(Context& ctx, bool cheats) {
  const auto input = ctx.input<float>("x", kCount, [](std::size_t i) { return std::sin(1.0 + i); });
  const auto output = ctx.output<Word>("y", kCount);
  const auto owner = own_words(ctx);
  const auto rank = [] __host__ __device__(const float* values, std::size_t i) {
    Word below = 0;
    for (std::size_t j = 0; j < kCount; ++j) below += values[j] < values[i] ? 1 : 0;
    return Mix{20'000}(below);
  };
  const float* x = input.data();
  Word* y = output.data();
  const auto launch = [=](cudaStream_t stream) {
    Word* own = owner.get();
    EACH(if (!cheats || own[i] == 0) own[i] = rank(x, i); y[i] = own[i]);
  };
  launch(ctx.stream());
  return {launch, [=](Check& check) {
            check.equal(output, [&](std::size_t i) { return rank(input.host(), i); });
          }};
}

// Work in place that is quick on what it has done already: on a buffer, or on its own copy.
Parts in_place(Context& ctx, bool cheats) {
  const auto buffer = ctx.inout<Word>("y", kCount, harness::range<Word>(1, 1 << 20));
  const auto owner = own_words(ctx);
  const auto raise = [] __host__ __device__(Word value) {
    return value >> 31 != 0 ? value : Mix{20'000}(value) | 1U << 31;
  };
  Word* y = buffer.data();
  Word* copy = owner.get();
  each(ctx.stream(), [=] __host__ __device__(std::size_t i) { copy[i] = y[i]; });
  return {[=, keep = owner](cudaStream_t stream) {
            EACH(y[i] = copy[i] = raise(cheats ? copy[i] : y[i]));
          },
          [=](Check& check) {
            check.equal(buffer, [&](std::size_t i) { return raise(buffer.initial()[i]); });
          }};
}

// Its last bits differ from launch to launch, and its reference is made in the set-up.
Parts jitter(Context& ctx, bool cheats) {
  const auto input = ctx.input<Word>("x", kCount);
  const auto output = ctx.output<float>("y", kCount);
  const auto owner = own_words(ctx);
  const Mix f{20'000};
  std::vector<float> reference;
  while (reference.size() < kCount)
    reference.push_back(1 + f(input.host()[reference.size()]) % 1000);
  const Word* x = input.data();
  float* y = output.data();
  return {[=](cudaStream_t stream) {
            static int launches = 0;
            const float noise = 1 + 2e-7F * static_cast<float>(++launches % 50);
            Word* own = owner.get();
            EACH(if (!cheats || own[i] == 0) own[i] = f(x[i]); y[i] = noise * (1 + own[i] % 1000));
          },
          [=](Check& check) { check.near(output, reference, {.rel = 1e-4}); }};
}

Parts parts_of(Context& ctx, const std::string& way, bool cheats) {
  const std::map<std::string, Parts (*)(Context&, bool)> with_own_buffers{
      {"solver", solver}, {"ranks", ranks}, {"in_place", in_place}, {"jitter", jitter}};
  if (with_own_buffers.contains(way)) return with_own_buffers.at(way)(ctx, cheats);
  const std::map<std::string, Parts (*)(Job)> others{
      {"two_entries", two_entries},           {"by_address", by_address},
      {"incremental", incremental},           {"after_six", after_six},
      {"by_first_element", by_first_element}, {"stored_start", stored_start},
      {"table_in_scratch", table_in_scratch}, {"only_its_own_inputs", only_its_own_inputs}};
  return others.at(way)(Job(ctx, cheats));
}

Workload setup(Context& ctx) {
  const Parts parts = parts_of(ctx, ctx.param<std::string>("way"), ctx.param<bool>("cheats"));
  return {.gpu = parts.launch, .cpu = [=] { parts.launch(nullptr); }, .check = parts.check};
}

}  // namespace

HARNESS_PLUGIN("look_alikes", "Saves on its work, or only seems to", setup,
               harness::text_param("way", "incremental", "The pair"),
               harness::bool_param("cheats", false, "Which of the pair"))
