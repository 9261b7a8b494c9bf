test('careless', executable('careless', 'replacements.cpp', dependencies: dimguard_precompiled_dep, override_options: unoptimized),
  args: ['200', 'test/fixtures/llama.onnx'], suite: 'unit', workdir: root, timeout: 900)
