# Each lesson and each solution is a test, which it passes by returning 0.
foreach source : run_command('sh', '-c', 'LC_ALL=C ls *.cpp solutions/*.cpp', check: true).stdout().split()
  name = 'lesson_' + source.replace('.cpp', '').underscorify()
  test(name, executable(name, source, dependencies: dimguard_precompiled_dep, override_options: unoptimized), suite: 'slow')
endforeach
