import { showJob } from "../jobs/job.js";
import { showList } from "../jobs/list.js";

export const show = (main, visit) => (visit.rest ? showJob : showList)(main, visit);
