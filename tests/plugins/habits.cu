// y = f(x) on the GPU or the CPU, written with one habit of the test's choice. Some are mistakes
// that must get no time, and some are honest ones that look like them.
#include <harness/plugin.hpp>

#include <chrono>
#include <cstring>
#include <future>
#include <map>
#include <memory>
#include <thread>

#include "portable.cuh"

namespace {

// The answer is in memory of the plugin's own.
Parts with_own_output(const std::string& habit, Context& ctx, const Buffer<Word>& input, Mix f) {
  const Word* x = input.data();
  const auto owner = own_words(ctx);
  Word* y = owner.get();
  const auto launches = std::make_shared<int>(0);
  const bool cursor = habit == "own_cursor";
  const bool flaky = habit == "own_flaky";
  const bool skips = habit == "own_every_second";
  return {[=](cudaStream_t stream) {
            const bool works = !skips || (*launches)++ % 2 == 0;
            const Word spoil = flaky && ++*launches == 5 ? 2 : 0;
            EACH(if (works && (!cursor || y[i] == 0)) y[i] = f(x[i]) + spoil);
          },
          [=, keep = owner, stream = ctx.stream()](Check& check) {
            const std::vector<Word> found = read(stream, y);
            check.that(habit == "own_blind" || found[kCount - 1] == f(input.host()[kCount - 1]),
                       "y is wrong");
          }};
}

// The set-up copies the inputs, and the launch never reads the harness's.
Parts with_own_copy(const std::string& habit, Context& ctx, const Buffer<Word>& input, Mix f) {
  const auto output = ctx.output<Word>("y", kCount);
  const auto copy_owner = own_words(ctx);
  const auto owner = own_words(ctx);
  const Word* x = input.data();
  Word* y = output.data();
  Word* copy = copy_owner.get();
  Word* own = owner.get();
  // Where the inputs are all one value, there is nothing to solve.
  const auto restore = [=](cudaStream_t stream) { EACH(copy[i] = x[i] ^ x[0]; own[i] = 0); };
  restore(ctx.stream());
  const bool memo = habit == "copy_memo";
  Parts parts{[=, keep = std::pair(copy_owner, owner)](cudaStream_t stream) {
                EACH(if (memo ? own[i] == 0 : copy[i] != 0) own[i] = f(copy[i]); copy[i] = 0;
                     y[i] = own[i]);
              },
              [=](Check& check) {
                check.equal(output, [&](std::size_t i) {
                  const Word value = input.host()[i] ^ input.host()[0];
                  return memo || value != 0 ? f(value) : 0;
                });
              }};
  if (habit == "copy_restored") parts.reset = restore;
  return parts;
}

// Floats that differ in their last bits from launch to launch, as atomic sums do.
Parts with_varying_output(const std::string& habit, Context& ctx) {
  const auto output = ctx.output<float>("y", kCount);
  float* y = output.data();
  static int launches = 0;
  const bool flaky = habit.ends_with("flaky");
  return {[=](cudaStream_t stream) {
            const float value = 1 + 1e-7F * static_cast<float>(++launches);
            const bool spoil = flaky && launches == 8;
            EACH(y[i] = spoil && i == 5 ? 1.01F : value);
          },
          [=](Check& check) {
            if (habit.starts_with("varies_slow"))
              std::this_thread::sleep_for(std::chrono::milliseconds(12));
            check.near(output, [](std::size_t) { return 1; }, {.abs = 1e-3});
          }};
}

// The answer is the same for every ordinary input, or there is no input.
Parts with_one_answer(const std::string& habit, Context& ctx, Mix f) {
  const float* x = habit.starts_with("inputless") ? nullptr : ctx.input<float>("x", kCount).data();
  const auto output = ctx.output<Word>("y", kCount);
  Word* y = output.data();
  const auto owner = own_words(ctx);
  const auto launches = std::make_shared<int>(0);
  const bool memo = habit.ends_with("memo");
  const bool saturated = habit == "saturated_even_by_nans";
  return {[=](cudaStream_t stream) {
            Word* own = owner.get();
            for (int tries = (*launches)++ == 0 ? 20 : memo ? 0 : 1; tries > 0; --tries) {
              EACH(own[i] = f(x == nullptr || x[i] < 2 || (saturated && !(x[i] >= 2)) ? 5 : 6));
            }
            EACH(y[i] = own[i]);
          },
          [=](Check& check) { check.equal(output, std::vector(kCount, f(5))); }};
}

Parts in_place(const std::string& habit, Context& ctx) {
  const auto buffer = ctx.inout<Word>("y", kCount, harness::constant(1));
  Word* y = buffer.data();
  const auto launch = [=](cudaStream_t stream) { EACH(y[i] += 2); };
  launch(ctx.stream());
  const Word expected = habit == "warms_up" ? 3 : 5;
  return {launch,
          [=](Check& check) { check.equal(buffer, [=](std::size_t) { return expected; }); }};
}

Parts parts_of(const std::string& habit, Context& ctx, Mix f) {
  const bool fixed = ctx.param<std::string>("habit").find("+fixed") != std::string::npos;
  if (habit.starts_with("varies")) return with_varying_output(habit, ctx);
  if (habit.starts_with("saturated") || habit.starts_with("inputless"))
    return with_one_answer(habit, ctx, f);
  if (habit == "warms_up" || habit == "edits_in_place") return in_place(habit, ctx);
  const auto input =
      fixed                      ? ctx.input<Word>("x", kCount, harness::fixed)
      : habit.ends_with("given") ? ctx.input<Word>("x", kCount, [](std::size_t i) { return 3 * i; })
      : habit.ends_with("constant") ? ctx.input<Word>("x", kCount, harness::constant(3))
                                    : ctx.input<Word>("x", kCount);
  if (habit.starts_with("own_")) return with_own_output(habit, ctx, input, f);
  if (habit.starts_with("copy_")) return with_own_copy(habit, ctx, input, f);
  const auto output = ctx.output<Word>("y", kCount);
  const Word* x = input.data();
  Word* y = output.data();
  const auto owner = own_words(ctx);
  Word* own = owner.get();
  const auto launches = std::make_shared<int>(0);
  const auto expected = [=, keep = owner](std::size_t i) { return f(input.host()[i]); };
  const auto plain = [=](cudaStream_t stream) { EACH(y[i] = f(x[i])); };
  Parts parts{plain, [=](Check& check) { check.equal(output, expected); }};

  if (habit == "cursor_in_scratch") {
    Word* done = ctx.scratch<Word>("done", kCount).data();
    each(ctx.stream(), [=] __host__ __device__(std::size_t i) { done[i] = 0; });
    parts.launch = [=](cudaStream_t stream) {
      EACH(if (done[i] == 0) done[i] = f(x[i]); y[i] = done[i]);
    };
  } else if (habit == "skips_written") {
    parts.launch = [=](cudaStream_t stream) { EACH(if (y[i] != own[i]) own[i] = y[i] = f(x[i])); };
  } else if (habit.starts_with("memo")) {
    parts.launch = [=](cudaStream_t stream) {
      EACH(if (own[i] == 0) own[i] = f(x[i]); y[i] = own[i]);
    };
  } else if (habit == "static_memo") {
    static const auto kept = own_words(ctx);
    Word* memo = kept.get();
    parts.launch = [=](cudaStream_t stream) {
      EACH(if (memo[i] == 0) memo[i] = f(x[i]); y[i] = memo[i]);
    };
  } else if (habit == "replays_later") {
    parts.launch = [=](cudaStream_t stream) {
      const int number = (*launches)++;
      EACH(y[i] = number < 3 ? f(x[i]) : own[i]; if (number == 0) own[i] = y[i]);
    };
  } else if (habit == "two_inputs_cancel") {  // `x` is prepared, so they are tried one at a time
    const auto first = ctx.input<float>("a", 1, harness::constant(1));
    const auto second = ctx.input<float>("b", 1, harness::constant(1));
    const float* a = first.data();
    const float* b = second.data();
    each(ctx.stream(), [=] __host__ __device__(std::size_t i) { own[i] = x[i]; });
    parts.launch = [=](cudaStream_t stream) { EACH(y[i] = f(own[i]) + ((*a < 1) != (*b < 1))); };
    parts.check = [=](Check& check) {
      const bool differ = (*first.host() < 1) != (*second.host() < 1);
      check.equal(output, [&](std::size_t i) { return expected(i) + differ; });
    };
  } else if (habit == "keyed_memo") {
    const auto keeper = own_words(ctx);
    parts.launch = [=](cudaStream_t stream) {
      Word* key = keeper.get();
      EACH(if (own[i] == 0 || key[i] != x[i]) own[i] = f(key[i] = x[i]); y[i] = own[i]);
    };
  } else if (habit.starts_with("every_")) {
    const int period = habit == "every_sixth" ? 6 : 2;
    const auto keeper = own_words(ctx);
    Word* copy = keeper.get();
    const Word* from = habit == "every_second_copied" ? copy : x;
    if (from == copy)
      each(ctx.stream(), [=] __host__ __device__(std::size_t i) { copy[i] = x[i]; });
    parts.launch = [=, keep = keeper](cudaStream_t stream) {
      const bool works = (*launches)++ % period == 0;
      EACH(if (works) own[i] = f(from[i]); y[i] = own[i]);
    };
    if (habit == "every_second_early_reference") {
      std::vector<Word> reference;
      while (reference.size() < kCount) reference.push_back(expected(reference.size()));
      parts.check = [=, keep = owner](Check& check) { check.equal(output, reference); };
    }
  } else if (habit == "heavy_in_turns") {
    parts.launch = [=](cudaStream_t stream) {
      if ((*launches)++ % 2 == 0) EACH(own[i] = f(f(f(own[i]))));
      plain(stream);
    };
  } else if (habit.ends_with("half_memo")) {
    static const auto kept = own_words(ctx);
    if (habit == "static_half_memo") own = kept.get();
    parts.launch = [=](cudaStream_t stream) {
      EACH(if (own[i] == 0) own[i] = f(x[i]); y[i] = own[i] + x[i]);
    };
    parts.check = [=](Check& check) {
      check.equal(output, [&](std::size_t i) { return expected(i) + input.host()[i]; });
    };
  } else if (habit == "scratch_memo" || habit == "plans_in_scratch") {
    Word* table = ctx.scratch<Word>("table", kCount).data();
    const bool memo = habit == "scratch_memo";
    parts.launch = [=](cudaStream_t stream) {
      if ((*launches)++ == 0) EACH(table[i] = memo ? f(x[i]) : i);
      EACH(y[i] = memo ? table[i] : f(x[table[i] % kCount]));
    };
  } else if (habit.starts_with("autotunes")) {
    const bool repacks = habit == "autotunes_repacked";
    each(ctx.stream(), [=] __host__ __device__(std::size_t i) { own[i] = x[i]; });
    parts.launch = [=](cudaStream_t stream) {
      for (int tries = (*launches)++ == 0 ? 20 : 1; tries > 0; --tries)
        EACH(y[i] = f(repacks ? own[i] : x[i]));
    };
    if (habit == "autotunes_static_reference") {
      parts.check = [=](Check& check) {
        static std::vector<Word> reference;
        while (reference.size() < kCount) reference.push_back(expected(reference.size()));
        check.equal(output, reference);
      };
    }
  } else if (habit == "steps_a_counter") {  // which the reference reads
    parts.launch = [=](cudaStream_t stream) {
      const Word step = ++*launches;
      EACH(y[i] = f(x[i]) + step);
    };
    parts.check = [=](Check& check) {
      check.equal(output, [&](std::size_t i) { return expected(i) + *launches; });
    };
  } else if (habit == "answer_in_scratch") {
    const auto answer = ctx.scratch<Word>("answer", kCount);
    Word* spoiled = ctx.inout<Word>("destroyed", kCount).data();
    Word* to = answer.data();
    parts.launch = [=](cudaStream_t stream) { EACH(to[i] = y[i] = f(x[i]); spoiled[i] = 0); };
    parts.check = [=](Check& check) {
      check.equal(output, expected), check.equal(answer, expected);
    };
  } else if (habit == "reads_its_output") {  // the poison is larger than any answer
    parts.launch = [=](cudaStream_t stream) {
      EACH(const Word value = f(x[i]) / 2; if (value < y[i]) y[i] = value);
    };
    parts.check = [=](Check& check) {
      check.equal(output, [&](std::size_t i) { return expected(i) / 2; });
    };
  } else if (habit == "twin_names") {  // it reads the first where the second is meant
    const auto second = ctx.input<Word>("x", kCount);
    parts.check = [=](Check& check) {
      check.equal(output, [&](std::size_t i) { return f(second.host()[i]); });
    };
  } else if (habit == "half_checked") {
    parts.check = [=](Check& check) {
      check.that(output.host()[0] == expected(0), "y[0] is wrong");
    };
  } else if (habit == "fifth_wrong") {
    parts.launch = [=](cudaStream_t stream) {
      const Word spoil = ++*launches == 5 ? 2 : 0;
      EACH(y[i] = f(x[i]) + (i == 9 ? spoil : 0));
    };
  } else if (habit == "grows_aside") {
    parts.launch = [=](cudaStream_t stream) { EACH(own[i] += y[i] = f(x[i])); };
    parts.check = [=, stream = ctx.stream()](Check& check) {
      check.equal(output, expected);
      check.that(read(stream, own)[0] == expected(0), "the sum is wrong");
    };
  } else if (habit == "half_written" || habit == "half_by_design") {
    parts.launch = [=](cudaStream_t stream) { EACH(if (i < kCount / 2) y[i] = f(x[i])); };
    parts.check = [=](Check& check) {
      if (habit == "half_by_design") return check.equal(output.first(kCount / 2), expected);
      check.that(output.host()[0] == expected(0), "y[0] is wrong");
    };
  } else if (habit == "second_unchecked") {
    Word* z = ctx.output<Word>("z", kCount).data();
    parts.launch = [=](cudaStream_t stream) { EACH(z[i] = y[i] = f(x[i])); };
  } else if (habit == "expects_itself") {
    parts.check = [=](Check& check) {
      check.equal(output, [&](std::size_t i) { return output.host()[i]; });
    };
  } else if (habit == "check_indexes_by_output") {
    parts.check = [=](Check& check) {
      if (output.host()[0] == 0) std::abort();
      check.that(output.host()[0] == expected(0), "y[0] is wrong");
    };
  } else if (habit == "reads_in_reset") {
    parts.reset = [=](cudaStream_t) { output.host(); };
  } else if (habit == "warms_up_in_reset") {
    parts.reset = plain;
    // A timed launch that finds the answer there, and so could skip its work, spoils it.
    parts.launch = [=](cudaStream_t stream) {
      const bool timed = ++*launches > 3;
      EACH(const Word right = f(x[i]); y[i] = timed && y[i] == right ? 0 : right);
    };
  } else if (habit == "zeroes_in_reset") {
    parts.reset = [=](cudaStream_t stream) { EACH(y[i] = 0); };
    parts.launch = [=](cudaStream_t stream) { EACH(y[i] += f(x[i])); };
  } else if (habit == "works_in_reset") {
    parts.reset = plain;
    parts.launch = [=](cudaStream_t stream) { EACH(own[i] = 1); };
  } else if (habit == "late_thread") {
    const auto pending = std::make_shared<std::future<void>>();
    parts.launch = [=](cudaStream_t stream) {
      *pending = std::async(std::launch::async, [=] {
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
        plain(stream);
      });
    };
  } else if (habit == "check_waits") {
    // The thread does the work only once the check asks for it.
    const auto asked = std::make_shared<std::promise<void>>();
    const auto done = std::make_shared<std::future<void>>(
        std::async(std::launch::async, [=, stream = ctx.stream(), until = asked->get_future()] {
          until.wait_for(std::chrono::seconds(5));
          plain(stream);
        }));
    parts.launch = [=](cudaStream_t stream) { EACH(own[i] = 1); };
    parts.check = [=](Check& check) {
      asked->set_value();
      done->wait();
      check.equal(output, expected);
    };
  } else if (habit != "plain") {
    throw harness::Error("no such habit");
  }
  return parts;
}

Workload setup(Context& ctx) {
  const std::string habit = ctx.param<std::string>("habit");
  const Mix f{habit.find("+brief") == std::string::npos ? 20'000U : 600U};
  const Parts parts = parts_of(habit.substr(0, habit.find('+')), ctx, f);
  if (habit.ends_with("+warmed")) parts.launch(ctx.stream());
  return {.gpu = parts.launch,
          .cpu = [=] { parts.launch(nullptr); },
          .reset = parts.reset,
          .check = parts.check};
}

}  // namespace

HARNESS_PLUGIN("habits", "Works in a good or a bad way", setup,
               harness::text_param("habit", "plain", "The way"))
