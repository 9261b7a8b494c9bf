// The `dimguard` program.
// Run with: infer test/fixtures/llama.onnx
#include <dimguard/cli/command_line.hpp>

int main(int argc, char** argv) { dimguard::command_line_main(argc, argv); }
