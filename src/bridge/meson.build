# The supervisor and the program in the sandbox each compile these.
both_sides = files(
  'json.cpp',
  'output.cpp',
  'patience.cpp',
  'state_tree.cpp',
  'wire.cpp',
)

bridge_sources = both_sides + files(
  'bridge.cpp',
  'crew.cpp',
  'http_transport.cpp',
  'injector.cpp',
  'job.cpp',
  'masker.cpp',
  'mcp_server.cpp',
  'parameters.cpp',
  'session_executor.cpp',
  'stdio_transport.cpp',
  'targets.cpp',
  'tool_proxy.cpp',
  'tool_registry.cpp',
  'worker_pool.cpp',
)

bridge_helper_sources = both_sides + files(
  '../base/files.cpp',
  '../base/process.cpp',
  '../base/text.cpp',
  '../base/user.cpp',
  'inside/jest.cpp',
  'inside/junit.cpp',
  'inside/main.cpp',
  'inside/query.cpp',
  'inside/state.cpp',
  'inside/tap.cpp',
  'inside/test_plan.cpp',
  'inside/test_task.cpp',
  'inside/text_files.cpp',
)
