#include "cuda/cubin/instructions.hpp"

#include <fmt/format.h>

#include <cstring>
#include <set>
#include <sstream>

namespace harness {
namespace {

constexpr int kVolta = 70;

struct Family {
  const char* kind;
  const char* members;  // a name and its operation in hexadecimal, for each
  int since = kVolta;   // it replaces earlier rows from this architecture on
};

// NVIDIA does not publish the numbers. A test holds them to what nvdisasm prints.
constexpr Family kFamilies[] = {
    {"global_load", "LD 180 LDG 181 LDG 17e"},
    {"global_store", "ST 185 STG 186 STG 17f"},
    {"async_copy", "LDGSTS 1ae UTMALDG 1b4 UTMASTG 1b5 UTMAREDG 1b6 UBLKCP 1ba UBLKRED 1bb"},
    {"atomic",
     "ATOM 18a ATOM 18b ATOM 1a2 ATOMS 18c ATOMS 18d RED 18e ATOMG 1a3 ATOMG 1a8 ATOMG 1a9"},
    {"atomic", "REDG 18e REDG 1a6 REDAS 1be", 90},
    {"shared_load", "LDS 184 LDSM 3b"},
    {"shared_store", "STS 188 STSM 44 STAS 1bd"},
    {"local_load", "LDL 183"},
    {"local_store", "STL 187"},
    {"constant_load", "LDC 182 ULDC b8 ULDC b9 ULDC bb LDCU 1ac"},
    {"texture",
     "TEX 160 TEX 161 TEX 162 TLD4 163 TLD4 164 TLD4 165 TLD 166 TLD 167 TLD 168 TXD 16c TXD 16d "
     "TXD 16e SULD 197 SULD 198 SULD 199 SULD 19a SUST 19b SUST 19c SUST 19d SUST 19e"},
    {"fp16", "HADD2 30 HFMA2 31 HMUL2 32 HSET2 33 HSETP2 34 HFMA2 35 HMNMX2 40 VHMNMX 47"},
    {"fp32",
     "FSEL 8 FMNMX 9 FSET a FSETP b FMUL 20 FADD 21 FSWZADD 22 FFMA 23 FFMA2 49 FMUL2 4a FADD2 4b "
     "FMNMX3 76 FCHK 102"},
    {"fp64", "DMUL 28 DADD 29 DSETP 2a DFMA 2b"},
    {"special", "MUFU 108"},
    {"conversion",
     "I2I 38 I2IP 39 F2FP 3e F2IP 43 I2FP 45 F2F 104 F2I 105 I2F 106 FRND 107 F2F 110 F2I 111 "
     "I2F 112 FRND 113"},
    {"tensor",
     "HMMA 36 IMMA 37 HMMA 3c BMMA 3d DMMA 3f QMMA 7a OMMA 7f UTCHMMA 1ea HGMMA 1f0 IGMMA 1f1 "
     "BGMMA 1f2 QGMMA 1f3"},
    {"integer",
     "SEL 7 ISETP c VIMNMX3 f IADD3 10 LEA 11 LOP3 12 IABS 13 VABSDIFF 14 VABSDIFF4 15 PRMT 16 "
     "IMNMX 17 SHF 19 SGXT 1a BMSK 1b PLOP3 1c PLOP3 1d PLOP3 1e PLOP3 1f IMAD 24 IMAD 25 IDP 26 "
     "IMAD 27 VIADDMNMX 46 VIMNMX 48 FLO 100 BREV 101 POPC 109"},
    {"integer", "VIADD 36", 90},
    {"integer", "IADD 35", 120},
    {"move",
     "MOV 2 P2R 3 R2P 4 CS2R 5 MOVM 3a R2UR ca CS2UR cb S2R 119 LEPC 14e BMOV 155 BMOV 156 "
     "BMOV 157 R2UR 1c2 S2UR 1c3 STTM 1ed LDTM 1ee"},
    {"uniform",
     "UIABS 4d UFMNMX 50 UFSEL 51 UFSET 52 UFSETP 53 UFADD 54 UFFMA 55 UFMUL 56 UI2F 5a UF2F 5b "
     "UF2I 5c UFRND 5d UI2FP 5e UMOV 82 UP2UR 83 UR2UP 84 UIMNMX 85 USEL 87 UISETP 8c UIADD3 90 "
     "ULEA 91 ULOP3 92 UPRMT 96 UIADD3 97 USHF 99 USGXT 9a UBMSK 9b UPLOP3 9c UPLOP3 9d UPLOP3 9e "
     "UPLOP3 9f UIMAD a4 UIMAD a5 UIMAD a6 UF2FP ba UFLO bd UBREV be UPOPC bf"},
    {"uniform", "UVIADD 49 UVIMNMX 4a", 120},
    {"warp", "VOTE 6 ELECT 2f VOTEU 86 CREDUX cc SHFL 189 MATCH 1a1 REDUX 1c4"},
    {"branch",
     "BSYNC 141 BREAK 142 CALL 143 CALL 144 BSSY 145 BRA 147 BRX 149 JMP 14a JMX 14c EXIT 14d "
     "RET 150 BRXU 158 JMXU 159"},
    {"barrier",
     "DEPBAR 11a BAR 11d WARPSYNC 148 MEMBAR 192 SYNCS 1a7 LDGDEPBAR 1af ARRIVES 1b0 SYNCS 1b1 "
     "SYNCS 1b2 WARPGROUP 1c5 FENCE 1c6 PREEXIT 2d ACQBULK 2e"},
    {"other", "NOP 118 ENDCOLLECTIVE 11b B2R 11c YIELD 146 NANOSLEEP 15d CCTL 18f QSPC 1aa"},
};

using Words = std::array<std::uint64_t, 2>;

Words words_of(std::string_view instruction) {
  Words words{};
  std::memcpy(words.data(), instruction.data(), std::min(instruction.size(), sizeof words));
  return words;
}

constexpr std::uint64_t bits(std::uint64_t word, int first, int count) {
  return word >> first & ((std::uint64_t{1} << count) - 1);
}

const std::multimap<std::uint64_t, std::pair<std::string, const Family*>>& known_operations() {
  static const auto known = [] {
    std::multimap<std::uint64_t, std::pair<std::string, const Family*>> all;
    for (const Family& family : kFamilies) {
      std::istringstream members(family.members);
      std::uint64_t number = 0;
      for (std::string name; members >> name >> std::hex >> number;) {
        all.insert({number, {name, &family}});
      }
    }
    return all;
  }();
  return known;
}

// The next three bits give the forms of the operands, and two of the forms have a constant.
bool reads_constant(std::uint64_t low, int architecture) {
  const std::uint64_t operation = bits(low, 0, 9);
  const std::uint64_t form = bits(low, 9, 3);
  if (operation == 0x182 || operation == 0x1ac) return true;  // LDC and LDCU
  return architecture < 100 && operation < 0x114 && (form == 3 || form == 5);
}

}  // namespace

Operation operation_of(std::string_view instruction, int architecture) {
  const auto [low, high] = words_of(instruction);
  const std::uint64_t number = bits(low, 0, 9);
  Operation found{{}, "other"};
  for (auto [each, end] = known_operations().equal_range(number); each != end; ++each) {
    const auto& [name, family] = each->second;
    if (family->since <= architecture) found = {name, family->kind};
  }
  if (found.name.empty()) found.name = fmt::format("op_{:#x}", number);
  if (found.name == "UTCHMMA") {  // one number serves every type of Blackwell's tensor cores
    found.name = fmt::format("UTC{}MMA", bits(low, 63, 1) != 0 ? 'O' : "HIHQ"[bits(high, 8, 2)]);
  }
  if (found.kind.starts_with("global_")) {
    const std::uint64_t size = bits(high, 9, 3);
    found.name += number < 0x180 ? ".256" : size == 6 ? ".128" : size == 5 ? ".64" : "";
  }
  return found;
}

void count_instructions(std::string_view text, int architecture, Kernel& kernel) {
  if (architecture < kVolta) return;
  // By the bits that `operation_of` reads.
  std::map<Words, std::pair<std::string_view, std::int64_t>> alike;
  for (std::size_t at = 0; at + kInstructionBytes <= text.size(); at += kInstructionBytes) {
    const std::string_view instruction = text.substr(at, kInstructionBytes);
    const auto [low, high] = words_of(instruction);
    auto& [example, count] = alike[{bits(low, 0, 9) | bits(low, 63, 1) << 9, bits(high, 8, 4)}];
    example = instruction;
    ++count;
  }
  for (const auto& entry : alike) {
    const auto& [example, count] = entry.second;
    const Operation operation = operation_of(example, architecture);
    if (operation.name == "NOP") continue;
    kernel.opcodes[operation.name] += count;
    kernel.instructions[std::string(operation.kind)] += count;
  }
}

std::vector<ConstantPlace> constant_places(std::string_view text, int architecture) {
  std::vector<ConstantPlace> places;
  if (architecture < kVolta) return places;
  std::set<std::pair<std::uint64_t, bool>> seen;
  for (std::size_t at = 0; at + kInstructionBytes <= text.size(); at += kInstructionBytes) {
    const std::uint64_t low = words_of(text.substr(at))[0];
    const auto bank = static_cast<int>(bits(low, 54, 5));
    if ((bank != 3 && bank != 4) || !reads_constant(low, architecture)) continue;
    const std::uint64_t operation = bits(low, 0, 9);
    const bool ldcu = operation == 0x1ac;
    const bool
        indexed =  // ULDC has a number for it, and LDC and LDCU name a register other than RZ
        operation == 0xbb || ((ldcu || operation == 0x182) && bits(low, 24, 8) != 0xff);
    if (seen.emplace(bits(low, 37, 22), indexed).second)
      places.push_back({bank, ldcu ? bits(low, 37, 17) : bits(low, 38, 16), indexed});
  }
  return places;
}

std::string without_module_layout(std::string text, int architecture) {
  if (architecture < kVolta) return text;
  constexpr std::uint64_t kOffset = std::uint64_t{0x1ffff} << 37;
  std::map<std::uint64_t, std::uint64_t> places;
  for (std::size_t at = 0; at + kInstructionBytes <= text.size(); at += kInstructionBytes) {
    std::uint64_t low = words_of(std::string_view(text).substr(at))[0];
    const std::uint64_t bank = bits(low, 54, 5);
    if ((bank != 3 && bank != 4) || !reads_constant(low, architecture)) continue;
    const std::uint64_t place = places.try_emplace(bits(low, 37, 22), places.size()).first->second;
    low = (low & ~kOffset) | (place << 42 & kOffset);  // apart by 16 bytes, to suit any width
    std::memcpy(&text[at], &low, sizeof low);
  }
  return text;
}

}  // namespace harness
