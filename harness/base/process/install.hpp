// Where the program's other parts are. The tree is relocatable, so all is relative to the program.
#pragma once

#include <filesystem>
#include <string>

namespace harness {

std::filesystem::path install_root();
std::filesystem::path helper_path(const std::string& name);  // harness-worker and the like
std::filesystem::path installed_plugins();
std::filesystem::path shared_files();  // configs, schemas and the project template

// A file or folder of the installed tree. Throws JobError if it is missing.
std::filesystem::path shipped(const std::filesystem::path& relative);

}  // namespace harness
