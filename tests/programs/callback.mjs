// JavaScript that calls native code, which calls JavaScript: outer;...JsonParse...;reviver;leaf.
function leaf(count) {
  let sum = 0;
  for (let i = 0; i < count; i++) sum = (sum * 31 + i) % 1000003;
  return sum;
}

function reviver() {
  return leaf(20000);
}

function outer(seconds) {
  const end = process.cpuUsage().user + seconds * 1e6;
  while (process.cpuUsage().user < end) JSON.parse("[1, 2, 3, 4, 5, 6, 7, 8]", reviver);
}

console.log(process.pid);
outer(Number(process.argv[2]));
