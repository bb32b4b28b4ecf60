import { testCases } from "../testdata/run_cases.ts";
import { queryCases } from "./testdata/query_cases.ts";

testCases("request:", queryCases);
