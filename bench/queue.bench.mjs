// The same runs under the quota and under Kueue.
import { inLab } from './cluster/lab.mjs';

if (process.env.LAB_KUEUE) inLab('bench/cluster/queues.mjs', 'add-kueue');
else console.log("skipped: it needs the path of Kueue's manager in LAB_KUEUE");
