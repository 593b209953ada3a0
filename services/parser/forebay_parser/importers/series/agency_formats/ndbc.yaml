name: NDBC
description: Standard meteorological data of the US National Data Buoy Center.
timezone: UTC
# As in 41002.txt, TPLM2.txt, tplm2h2020.txt and tplm212024.txt. An id has a digit.
location:
  file_name: '^(?=.{0,4}[0-9])([A-Za-z0-9]{5})(?:[h0-9a-c]?[0-9]{4})?(?![A-Za-z0-9])'
  case: lower
unit_row: true
missing: MM
optional: true
# In the archive each column has its own code, so 99 degrees and 999.0 hPa are real.
classifications:
  - {value: WDIR, unit: degT, missing: 999}
  - {value: WD, variable: WDIR, unit: degT, missing: 999}
  - {value: WSPD, unit: m/s, missing: 99, optional: false}
  - {value: GST, unit: m/s, missing: 99}
  - {value: WVHT, unit: m, missing: 99}
  - {value: DPD, unit: sec, missing: 99}
  - {value: APD, unit: sec, missing: 99}
  - {value: MWD, unit: degT, missing: 999}
  - {value: PRES, unit: hPa, missing: 9999}
  - {value: BAR, variable: PRES, unit: hPa, missing: 9999}
  - {value: ATMP, unit: degC, missing: 999, optional: false}
  - {value: WTMP, unit: degC, missing: 999}
  - {value: DEWP, unit: degC, missing: 999}
  # The archive labels these nautical miles "mi".
  - {value: VIS, unit: nmi, missing: 99}
  - {value: PTDY, unit: hPa, missing: 99}
  - {value: TIDE, unit: ft, missing: 99}
layouts:
  - {date_column: [YY, MM, DD, hh, mm], date: "%Y %m %d %H %M"}
  - {date_column: [YYYY, MM, DD, hh, mm], date: "%Y %m %d %H %M"}
  # Some rows of 2000 lack the new last column, TIDE.
  - {date_column: [YYYY, MM, DD, hh], date: "%Y %m %d %H", short_rows: 1}
  - {date_column: [YY, MM, DD, hh], date: "%y %m %d %H"}
