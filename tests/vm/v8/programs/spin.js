// Calls a function again and again, for some milliseconds of this process's CPU time.
module.exports = function spin(milliseconds, work) {
  const start = process.cpuUsage();
  for (let used = 0; used < milliseconds * 1000; ) {
    work();
    const { user, system } = process.cpuUsage(start);
    used = user + system;
  }
};
