// Where reports go: stdout or a file.
#pragma once

#include "cli/commands.hpp"
#include "report/render/document.hpp"

namespace harness::cli {

// To `path`, or to stdout when it is empty. Throws JobError when it cannot be written.
void emit(const std::string& text, const std::string& path = {});

// `format` is text or markdown. Text on a terminal gets its width, and colour unless NO_COLOR.
void emit(const Document& document, const std::string& format = "text",
          const std::string& path = {});

// Throws JobError unless `output` is free, empty, a stream or an earlier report, and is none of
// `inputs`. `format` is that of the new report.
void protect(const Words& inputs, const std::string& output, std::string_view format = {});

}  // namespace harness::cli
