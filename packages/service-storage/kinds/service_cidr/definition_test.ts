import { testCases } from "../../testdata/run_cases.ts";
import { serviceCidrCases } from "./testdata/cases.ts";

testCases("ServiceCIDR", serviceCidrCases);
