# It uses every core itself.
test('compile_fail', python, args: files('run.py'), suite: 'compiler', is_parallel: false, timeout: 1200)
