import { testCases } from "../../testdata/run_cases.ts";
import { endpointsCases } from "./testdata/cases.ts";

testCases("Endpoints", endpointsCases);
